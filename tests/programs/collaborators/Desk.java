package collaborators;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.IntUnaryOperator;

final class Desk {
    private final World.Ledger ledger;

    Desk(World.Ledger ledger) {
        this.ledger = ledger;
    }

    String book(String account, int cents) {
        World.Entry entry = new World.Entry(account, -cents);
        ledger.insert(entry);
        return "B-" + entry.getId();
    }

    boolean close(String account) {
        ledger.execute("vacuum");
        return ledger.execute("update", account, null, 3L) > 0;
    }

    void flush(List<String> lines) {
        List<String> page = new ArrayList<>();
        for (String line : lines) {
            page.add("> " + line);
            ledger.post(page);
            page.clear();
        }
    }

    int growth(String account) throws IOException {
        return -ledger.balance(account) + ledger.balance(account);
    }

    int patientBalance(String account) throws IOException {
        try {
            return ledger.balance(account);
        } catch (IOException timeout) {
            return ledger.balance(account);
        }
    }

    int doubled(String account) throws IOException {
        return 2 * ledger.balance(account);
    }

    /** The first answer is needed to get as far as the second. */
    int lastTwo(String account) {
        int first = ledger.last(account).cents;
        return first + ledger.last("savings").cents;
    }

    static int total(World.Table<Long, List<Integer>> baskets, IntUnaryOperator discount, long id) {
        return discount.applyAsInt(baskets.find(id).orElseThrow().get(0));
    }

    static int postage(World.Tariff tariff, World.Rounding rounding) {
        return rounding.up(tariff.rate("north"));
    }

    static int count(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement("select count(*)")) {
            ResultSet rows = statement.executeQuery();
            return rows.next() ? rows.getInt(1) : 0;
        }
    }

    static int longest(World.Rows rows) {
        return Collections.max(rows.select("names", name -> name.trim().length()));
    }

    static int domainLength(World.Directory directory) {
        return directory.getEmail("a-1").split("@", -1)[1].length();
    }

    CompletableFuture<Integer> later(Executor pool) {
        return CompletableFuture.supplyAsync(() -> ledger.execute("later"), pool);
    }

    void reopen(String account) {
        ledger.execute(account);
        ledger.insert(new World.Entry(account, 0));
        ledger.insert(null);
    }
}
