// Jena's engine behind the JDK's HTTP server, which reports a time-out as Fuseki does.
// Arguments: a port, a time limit in milliseconds, and RDF files.

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import org.apache.jena.query.QueryCancelledException;
import org.apache.jena.query.QueryExecution;
import org.apache.jena.query.QueryParseException;
import org.apache.jena.query.ResultSetFormatter;
import org.apache.jena.rdf.model.Model;
import org.apache.jena.rdf.model.ModelFactory;
import org.apache.jena.riot.RDFDataMgr;

public class SparqlServer {
    public static void main(String[] arguments) throws IOException {
        Model model = ModelFactory.createDefaultModel();
        for (int i = 2; i < arguments.length; i++) RDFDataMgr.read(model, arguments[i]);
        var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
        HttpServer server = HttpServer.create(address, 0);
        server.createContext("/", call -> answer(call, model, Long.parseLong(arguments[1])));
        server.start();
        System.out.println("Listening for requests");
    }

    static void answer(HttpExchange call, Model model, long limit) throws IOException {
        String query = "";
        for (String field : new String(call.getRequestBody().readAllBytes()).split("&"))
            if (field.startsWith("query="))
                query = URLDecoder.decode(field.substring(6), StandardCharsets.UTF_8);
        var body = new ByteArrayOutputStream();
        int status = 200;
        try (var run = QueryExecution.model(model).query(query).timeout(limit).build()) {
            if (run.getQuery().isAskType()) ResultSetFormatter.outputAsJSON(body, run.execAsk());
            else ResultSetFormatter.outputAsJSON(body, run.execSelect());
        } catch (QueryCancelledException | QueryParseException error) {
            status = error instanceof QueryCancelledException ? 503 : 400;
            body.reset();
            body.write((status == 503 ? "Query timed out" : error.getMessage()).getBytes());
        }
        call.sendResponseHeaders(status, body.size());
        try (var output = call.getResponseBody()) {
            body.writeTo(output);
        }
    }
}
