import java.io.OutputStream;
import java.util.Map;
import org.apache.jena.query.*;
import org.apache.jena.update.UpdateAction;

/** An empty Jena dataset. */
public class Jena extends Endpoint {
    final Dataset data = DatasetFactory.createTxnMem();

    void respond(Map<String, String> form, OutputStream answer) {
        if (form.containsKey("update")) data.executeWrite(() -> UpdateAction.parseExecute(form.get("update"), data));
        else data.executeRead(() -> {
            QueryExecution query = QueryExecutionFactory.create(form.get("query"), data);
            if (query.getQuery().isAskType()) ResultSetFormatter.outputAsJSON(answer, query.execAsk());
            else ResultSetFormatter.outputAsJSON(answer, query.execSelect());
        });
    }

    public static void main(String[] arguments) throws Exception {
        new Jena().serve(arguments[0]);
    }
}
