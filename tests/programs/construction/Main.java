package construction;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        Uses.chain(Model.Format.PLAIN.withEscape('\\').withTrim(false));
        Uses.builder(Model.Parcel.builder()
                .depot("North")
                .addMark("fragile")
                .addMark("heavy")
                .build());
        Uses.factory(Model.Rate.percent(20));
        Uses.derived(new Model.Contract("pro", 81));

        Model.Player player = new Model.Player();
        player.setBadge("B7");
        player.setTeam(new Model.Team());
        player.getTeam().getPlayers().add(player);
        Uses.cycle(player);

        Model.Meter meter = new Model.Meter();
        meter.advance(0, 41);
        Uses.hidden(meter);
        Uses.generic(new Model.Box<>("pear"));
        Uses.values(
                LocalDate.of(2024, 2, 28), Duration.ofDays(2), EnumSet.of(DayOfWeek.SUNDAY), new BigDecimal("80.00"));

        List<String> weekend = new ArrayList<>(List.of("open"));
        Uses.aliased(new TreeMap<>(Map.of("saturday", weekend, "sunday", weekend)), "count");
        Uses.overloaded((String) null, -0.0, Long.MIN_VALUE, null);
        Uses.torn(Integer.valueOf(7), 0.5);
        Uses.awkward("C:\\users /* \"new\" */\r\n\0\uD83D", new StringReader("é"));
        Uses.draw(new Random(7), BitSet.valueOf(new long[] {1}), new BufferedReader(new StringReader("9")));
        Uses.prepare(Model.Parcel.builder(), ',');
        Uses.large("ab ".repeat(30_000));
        Uses.reflected(Map.class.getTypeParameters()[1]);
    }
}
