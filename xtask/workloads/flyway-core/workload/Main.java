package workload;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.configuration.FluentConfiguration;

/** Takes an in-memory database through its migrations, until the seconds in the argument have passed. */
public final class Main {
    private static final String URL = "jdbc:h2:mem:library";

    public static void main(String[] args) throws IOException, SQLException {
        writeScripts();
        Instant end = Instant.now().plusSeconds(Long.parseLong(args[0]));
        do {
            // The database lasts as long as this connection, so each round starts with an empty one.
            try (Connection database = DriverManager.getConnection(URL, "sa", "")) {
                release();
            }
        } while (Instant.now().isBefore(end));
    }

    /** Migrates in two steps, meets a broken script, repairs the history and drops everything. */
    private static void release() {
        configure("filesystem:migrations").target("1.1").load().migrate();
        Flyway flyway = configure("filesystem:migrations").load();
        System.out.println(flyway.info().pending().length + " pending");
        flyway.migrate();
        try {
            configure("filesystem:migrations", "filesystem:drafts").load().migrate();
            throw new IllegalStateException("The broken script was accepted");
        } catch (FlywayException expected) {
            flyway.repair();
        }
        flyway.validate();
        flyway.clean();
    }

    private static FluentConfiguration configure(String... locations) {
        return Flyway.configure()
                .dataSource(URL, "sa", "")
                .locations(locations)
                .placeholders(Map.of("loanDays", "21"))
                .cleanDisabled(false);
    }

    private static void writeScripts() throws IOException {
        write("migrations/V1__Create_books.sql", """
                -- Each book has one row, however many copies there are.
                CREATE TABLE book (id INT PRIMARY KEY, title VARCHAR(80) NOT NULL, price DECIMAL(6, 2));
                CREATE INDEX book_title ON book (title);
                """);
        write("migrations/V1.1__Add_first_books.sql", """
                /* Quotes and semicolons
                   within a string end nothing. */
                INSERT INTO book VALUES (1, 'Emma', 7.50), (2, 'Gulliver''s Travels; abridged', 4.25);
                """);
        write("migrations/V2__Create_loans.sql", """
                CREATE SEQUENCE loan_id;
                CREATE TABLE "Loan" (id INT PRIMARY KEY, book INT REFERENCES book (id), days INT DEFAULT ${loanDays});
                """);
        write("migrations/R__Cheap_books.sql", "CREATE OR REPLACE VIEW cheap AS SELECT * FROM book WHERE price < 5;");
        write("migrations/afterMigrate.sql", "UPDATE book SET title = TRIM(title);");
        write("drafts/V3__Add_fines.sql", "ALTER TABLE member ADD fine INT;");
    }

    private static void write(String name, String script) throws IOException {
        Files.createDirectories(Path.of(name).getParent());
        Files.writeString(Path.of(name), script);
    }
}
