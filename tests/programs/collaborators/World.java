package collaborators;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** What the desk talks to. */
final class World {
    private World() {}

    interface Table<K, V> {
        Optional<V> find(K key);
    }

    interface Ledger {
        void insert(Entry entry);

        int execute(String statement, Object... values);

        void post(List<String> lines);

        int balance(String account) throws IOException;

        Entry last(String account);
    }

    interface Rows {
        <T> List<T> select(String query, Function<String, T> mapper);
    }

    interface Directory {
        String getEmail(String account);
    }

    static final class Entry {
        final String account;
        final int cents;
        private Long id;

        Entry(String account, int cents) {
            this.account = account;
            this.cents = cents;
        }

        Long getId() {
            return id;
        }

        void setId(Long id) {
            this.id = id;
        }
    }

    /** Only the config can tell that it is one. */
    static class Tariff {
        int rate(String zone) {
            return zone.length();
        }
    }

    /** It looks like one, and the config says that it is not. */
    static final class Rounding {
        final Thread creator = Thread.currentThread();

        int up(int cents) {
            return (cents + 9) / 10 * 10;
        }
    }

    static final class RemoteLedger implements Ledger {
        final Thread connection = Thread.currentThread();
        private int calls;

        @Override
        public void insert(Entry entry) {
            if (entry != null) {
                entry.setId(700L);
            }
        }

        @Override
        public int execute(String statement, Object... values) {
            return values.length;
        }

        @Override
        public void post(List<String> lines) {}

        @Override
        public int balance(String account) throws IOException {
            if (account.equals("flaky") && ++calls == 1) {
                throw new IOException("timed out");
            }
            if (account.equals("gone")) {
                throw new IllegalStateException("closed");
            }
            return account.equals("growing") ? ++calls * 100 : 250;
        }

        @Override
        public Entry last(String account) {
            return ++calls == 40_000 ? null : new Entry(account, 5);
        }
    }
}
