import java.io.OutputStream;
import java.util.Map;
import org.eclipse.rdf4j.query.*;
import org.eclipse.rdf4j.query.resultio.sparqljson.*;
import org.eclipse.rdf4j.repository.RepositoryConnection;
import org.eclipse.rdf4j.repository.sail.SailRepository;
import org.eclipse.rdf4j.sail.memory.MemoryStore;

/** An empty RDF4J memory store. */
public class Rdf4j extends Endpoint {
    final SailRepository data = new SailRepository(new MemoryStore());

    void respond(Map<String, String> form, OutputStream answer) {
        try (RepositoryConnection connection = data.getConnection()) {
            if (form.containsKey("update")) {
                connection.prepareUpdate(form.get("update")).execute();
                return;
            }
            Query query = connection.prepareQuery(form.get("query"));
            if (query instanceof BooleanQuery) new SPARQLBooleanJSONWriter(answer).handleBoolean(((BooleanQuery) query).evaluate());
            else ((TupleQuery) query).evaluate(new SPARQLResultsJSONWriter(answer));
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Rdf4j().serve(arguments[0]);
    }
}
