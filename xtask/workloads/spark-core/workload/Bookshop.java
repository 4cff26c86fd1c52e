package workload;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import spark.Redirect;
import spark.Request;
import spark.Response;
import spark.Service;

/** A small web application with pages, an API, a session and an area for staff. */
final class Bookshop {
    private final Map<Integer, String> books = new ConcurrentSkipListMap<>(Map.of(1, "Emma", 2, "Middlemarch"));
    private final Service server =
            Service.ignite().ipAddress("127.0.0.1").port(0).threadPool(16);

    static Service start() throws IOException {
        Bookshop shop = new Bookshop();
        shop.serveFiles();
        shop.serveCustomers();
        shop.serveStaff();
        shop.handleErrors();
        shop.server.awaitInitialization();
        return shop.server;
    }

    private void serveFiles() throws IOException {
        Files.createDirectories(Path.of("public/css"));
        Files.writeString(Path.of("public/index.html"), "<h1>Bookshop</h1>");
        Files.writeString(Path.of("public/css/shop.css"), "h1 { color: navy }");
        server.staticFiles.externalLocation("public");
        server.staticFiles.expireTime(600);
    }

    private void serveCustomers() {
        server.path("/api", () -> {
            server.get("/books", "application/json", (request, response) -> books.values(), Object::toString);
            server.get("/books", "text/html", (request, response) -> String.join("<br>", books.values()));
            server.get("/books/:id", (request, response) -> title(request) + " " + request.cookie("currency"));
            server.after("/*", (request, response) -> response.header("Cache-Control", "no-store"));
        });
        server.get("/search", Bookshop::search);
        server.get("/covers/*/of/*", (request, response) -> String.join(", ", request.splat()));
        server.get("/catalogue.csv", this::catalogue);
        server.post("/basket", Bookshop::addToBasket);
        server.get("/logout", (request, response) -> {
            response.removeCookie("currency");
            response.redirect("/index.html");
            return "";
        });
        server.redirect.get("/shop", "/index.html", Redirect.Status.MOVED_PERMANENTLY);
        server.afterAfter((request, response) -> response.header("X-Served", request.pathInfo()));
    }

    private void serveStaff() {
        server.before("/admin/*", (request, response) -> {
            if (!"clerk".equals(request.headers("X-Role"))) {
                server.halt(401, "Staff only");
            }
        });
        server.put("/admin/books/:id", (request, response) -> {
            books.put(id(request), request.body());
            response.status(201);
            return request.bodyAsBytes();
        });
        server.patch(
                "/admin/books/:id", (request, response) -> books.merge(id(request), request.body(), String::concat));
        server.delete("/admin/books/:id", (request, response) -> {
            books.remove(id(request));
            response.status(204);
            return "";
        });
        server.post("/admin/stocktaking", (request, response) -> {
            throw new IllegalStateException("The warehouse is closed");
        });
    }

    private void handleErrors() {
        server.exception(IllegalArgumentException.class, (error, request, response) -> {
            response.status(400);
            response.body("Bad request");
        });
        server.exception(NoSuchElementException.class, (error, request, response) -> {
            response.status(404);
            response.body("No such book");
        });
        server.notFound("<h1>Not found</h1>");
        server.internalServerError((request, response) -> "Please try again later");
    }

    private Object catalogue(Request request, Response response) {
        response.type("text/csv");
        response.header("Content-Encoding", "gzip");
        return new ByteArrayInputStream(String.join("\n", books.values()).getBytes(StandardCharsets.UTF_8));
    }

    private static String search(Request request, Response response) {
        return request.queryMap("book").get("title").value()
                + request.queryMap("page").integerValue()
                + request.queryMap("exact").booleanValue()
                + request.queryParamOrDefault("order", "title");
    }

    private static String addToBasket(Request request, Response response) {
        request.session().attribute(request.queryParams("book"), request.queryParams("copies"));
        response.cookie("currency", "EUR", 3600);
        String basket = request.session().attributes().toString();
        request.session().invalidate();
        return basket;
    }

    private String title(Request request) {
        return Optional.ofNullable(books.get(id(request))).orElseThrow();
    }

    private static int id(Request request) {
        return Integer.parseInt(request.params("id"));
    }
}
