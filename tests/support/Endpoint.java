import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;

/** The SPARQL Protocol on a loopback port, with Jetty's limit on the size of a form. */
abstract class Endpoint {
    abstract void respond(Map<String, String> form, OutputStream answer);

    void serve(String port) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(port)), 0);
        server.createContext("/", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), "UTF-8");
            String media = String.valueOf(exchange.getRequestHeaders().getFirst("Content-Type"));
            var form = new HashMap<String, String>();
            var answer = new ByteArrayOutputStream();
            int status = 200;
            try {
                if (media.startsWith("application/sparql-")) form.put(media.split("[-;]")[1], body);
                else if (body.length() > 200_000) throw new IllegalStateException("The form is too large");
                else for (String field : (body.isEmpty() ? exchange.getRequestURI().getRawQuery() : body).split("&"))
                    form.put(field.split("=")[0], URLDecoder.decode(field.split("=")[1], "UTF-8"));
                respond(form, answer);
            } catch (Throwable error) {
                status = 400;
                answer.reset();
                answer.write(error.toString().getBytes("UTF-8"));
            }
            exchange.sendResponseHeaders(status, 0);
            answer.writeTo(exchange.getResponseBody());
            exchange.close();
        });
        server.start();
    }
}
