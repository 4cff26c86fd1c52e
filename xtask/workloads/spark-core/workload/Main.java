package workload;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Instant;
import spark.Service;

/** Starts the bookshop on loopback, and visits it until the seconds in the argument have passed. */
public final class Main {
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final int port;

    private Main(int port) {
        this.port = port;
    }

    public static void main(String[] args) throws Exception {
        Service server = Bookshop.start();
        try {
            Main visitor = new Main(server.port());
            Instant end = Instant.now().plusSeconds(Long.parseLong(args[0]));
            do {
                visitor.browse();
                visitor.manage();
            } while (Instant.now().isBefore(end));
        } finally {
            server.stop();
            server.awaitStop();
        }
    }

    private void browse() throws IOException, InterruptedException {
        send(200, "GET", "/index.html", "");
        send(200, "GET", "/css/shop.css", "", "Accept-Encoding", "gzip");
        send(200, "GET", "/api/books", "", "Accept", "application/json");
        send(200, "GET", "/api/books", "", "Accept", "text/html;q=0.9, application/xml;q=0.5");
        send(200, "HEAD", "/api/books/1", "");
        send(200, "GET", "/api/books/2", "", "Cookie", "currency=EUR; theme=dark");
        send(404, "GET", "/api/books/99", "");
        send(400, "GET", "/api/books/latest", "");
        send(200, "GET", "/search?book[title]=Emma&page=2&exact=true", "");
        send(200, "GET", "/covers/large/of/jane%20austen", "");
        send(200, "GET", "/catalogue.csv", "", "Accept-Encoding", "gzip, deflate");
        send(200, "POST", "/basket", "book=2&copies=3", "Content-Type", "application/x-www-form-urlencoded");
        send(302, "GET", "/logout", "");
        send(301, "GET", "/shop", "");
        send(404, "GET", "/nowhere", "");
    }

    private void manage() throws IOException, InterruptedException {
        send(401, "PUT", "/admin/books/3", "Persuasion");
        send(201, "PUT", "/admin/books/3", "Persuasion", "X-Role", "clerk");
        send(200, "PATCH", "/admin/books/3", " (annotated)", "X-Role", "clerk");
        send(204, "POST", "/admin/books/3", "", "X-Role", "clerk", "X-HTTP-Method-Override", "DELETE");
        send(500, "POST", "/admin/stocktaking", "", "X-Role", "clerk");
    }

    private void send(int status, String method, String path, String body, String... headers)
            throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        HttpResponse<Void> response = client.send(request.build(), BodyHandlers.discarding());
        if (response.statusCode() != status) {
            throw new IllegalStateException(method + " " + path + " gave " + response.statusCode() + ", not " + status);
        }
    }
}
