package construction;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Classes that are each made in another way. The test's config leaves them unwatched. */
final class Model {
    private Model() {}

    static final class Format {
        static final Format PLAIN = new Format(',', null, true);

        private final char delimiter;
        private final Character escape;
        private final boolean trim;

        private Format(char delimiter, Character escape, boolean trim) {
            this.delimiter = delimiter;
            this.escape = escape;
            this.trim = trim;
        }

        Format withEscape(Character other) {
            return new Format(delimiter, other, trim);
        }

        Format withTrim(boolean other) {
            return new Format(delimiter, escape, other);
        }

        String join(String a, String b) {
            return (trim ? a.trim() : a) + escape + delimiter + b;
        }
    }

    static final class Parcel {
        private final String depot;
        private final List<String> marks;

        private Parcel(Builder builder) {
            depot = builder.depot;
            marks = List.copyOf(builder.marks);
        }

        static Builder builder() {
            return new Builder();
        }

        String getDepot() {
            return depot;
        }

        List<String> getMarks() {
            return marks;
        }

        static final class Builder {
            private final List<String> marks = new ArrayList<>();
            private String depot;

            Builder depot(String name) {
                depot = name;
                return this;
            }

            Builder addMark(String mark) {
                marks.add(mark);
                return this;
            }

            Parcel build() {
                return new Parcel(this);
            }
        }
    }

    interface Rate {
        int apply(int cents);

        static Rate percent(int percent) {
            return new Percent(percent);
        }
    }

    private static final class Percent implements Rate {
        private final int percent;

        Percent(int percent) {
            this.percent = percent;
        }

        @Override
        public int apply(int cents) {
            return cents * percent / 100;
        }
    }

    /** Keeps none of its arguments as it came. */
    static final class Contract {
        final String code;
        final int monthlyCents;

        Contract(String tier, int number) {
            code = "C" + number;
            monthlyCents = tier.equals("pro") ? 2400 : 900;
        }
    }

    static final class Team {
        private final Set<Player> players = new HashSet<>();

        Set<Player> getPlayers() {
            return players;
        }
    }

    static final class Player {
        private Team team;
        private String badge;

        Team getTeam() {
            return team;
        }

        void setTeam(Team team) {
            this.team = team;
        }

        void setBadge(String badge) {
            this.badge = badge;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Player && badge.equals(((Player) other).badge);
        }

        @Override
        public int hashCode() {
            return Objects.hash(badge);
        }
    }

    /** Only reflection can give it a count, or see it. */
    static final class Meter {
        private int count;

        int advance(int from, int to) {
            count += to - from;
            return count;
        }
    }

    static final class Box<T> {
        private final T content;

        Box(T content) {
            this.content = content;
        }

        T getContent() {
            return content;
        }
    }
}
