package construction;

import construction.Model.Box;
import construction.Model.Contract;
import construction.Model.Format;
import construction.Model.Meter;
import construction.Model.Parcel;
import construction.Model.Player;
import construction.Model.Rate;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

final class Uses {
    private Uses() {}

    static String chain(Format format) {
        return format.join(" a", "b");
    }

    static Parcel builder(Parcel parcel) {
        return Parcel.builder()
                .depot(parcel.getDepot() + "2")
                .addMark(parcel.getMarks().get(1))
                .build();
    }

    static int factory(Rate rate) {
        return rate.apply(250);
    }

    static String derived(Contract contract) {
        return contract.code + contract.monthlyCents;
    }

    static boolean cycle(Player player) {
        return player.getTeam().getPlayers().contains(player);
    }

    static int hidden(Meter meter) {
        return meter.advance(1, 2);
    }

    static <T> List<Box<T>> generic(Box<T> box) {
        return List.of(box, new Box<>(box.getContent()));
    }

    static Map<LocalDate, Optional<BigDecimal>> values(
            LocalDate day, Duration stay, Set<DayOfWeek> closed, BigDecimal price) {
        return Map.of(
                day.plusDays(stay.toDays()),
                Optional.of(price.movePointLeft(EnumSet.copyOf(closed).size())));
    }

    static void aliased(Map<String, List<String>> plans, String task) {
        plans.get("saturday").add(task);
    }

    static String overloaded(String text, double number, Object... rest) {
        return text + number + rest.length;
    }

    static String overloaded(Integer count, double number, Object... rest) {
        return count + ":" + number + rest.length;
    }

    static char[] awkward(String text, Reader more) throws IOException {
        return (text.substring(text.length() - 2) + (char) more.read()).toCharArray();
    }

    static BitSet draw(Random random, BitSet taken, BufferedReader bounds) throws IOException {
        BitSet drawn = (BitSet) taken.clone();
        drawn.set(random.nextInt(Integer.parseInt(bounds.readLine())));
        return drawn;
    }

    static Parcel.Builder prepare(Parcel.Builder builder, char row) {
        return builder.depot("Row " + row);
    }

    static int large(String text) {
        return text.lastIndexOf('b');
    }

    static String reflected(Type type) {
        return type.getTypeName().repeat(2);
    }

    static String torn(Object key, double value) {
        return key + "=" + value;
    }

    static String torn(Object key, Number value) {
        return key + ":" + value;
    }
}
