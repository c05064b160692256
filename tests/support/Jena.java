import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.HashMap;
import org.apache.jena.query.*;
import org.apache.jena.update.UpdateAction;

/** An empty Jena dataset behind the SPARQL Protocol, on the loopback port that the argument names. */
public class Jena {
    public static void main(String[] arguments) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        Dataset data = DatasetFactory.createTxnMem();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
        server.createContext("/", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), "UTF-8");
            var form = new HashMap<String, String>();
            for (String field : (body.isEmpty() ? exchange.getRequestURI().getRawQuery() : body).split("&"))
                form.put(field.split("=")[0], URLDecoder.decode(field.split("=")[1], "UTF-8"));
            var answer = new ByteArrayOutputStream();
            int status = 200;
            try {
                if (form.containsKey("update")) data.executeWrite(() -> UpdateAction.parseExecute(form.get("update"), data));
                else data.executeRead(() -> {
                    QueryExecution query = QueryExecutionFactory.create(form.get("query"), data);
                    if (query.getQuery().isAskType()) ResultSetFormatter.outputAsJSON(answer, query.execAsk());
                    else ResultSetFormatter.outputAsJSON(answer, query.execSelect());
                });
            } catch (Throwable error) {
                status = 400;
                answer.write(error.toString().getBytes("UTF-8"));
            }
            exchange.sendResponseHeaders(status, 0);
            answer.writeTo(exchange.getResponseBody());
            exchange.close();
        });
        server.start();
    }
}
