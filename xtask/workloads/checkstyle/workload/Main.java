package workload;

import com.puppycrawl.tools.checkstyle.AbstractAutomaticBean.OutputStreamOptions;
import com.puppycrawl.tools.checkstyle.Checker;
import com.puppycrawl.tools.checkstyle.ConfigurationLoader;
import com.puppycrawl.tools.checkstyle.DefaultLogger;
import com.puppycrawl.tools.checkstyle.PropertiesExpander;
import com.puppycrawl.tools.checkstyle.api.CheckstyleException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Properties;

/** Checks an untidy source file against a team's rules, until the seconds in the argument have passed. */
public final class Main {
    /** Checkstyle finds this DTD in its own jar, by the public id. */
    private static final String RULES = """
            <?xml version="1.0"?>
            <!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "configuration_1_3.dtd">
            <module name="Checker">
              <property name="localeLanguage" value="en"/>
              <module name="LineLength"><property name="max" value="${width}"/></module>
              <module name="NewlineAtEndOfFile"/>
              <module name="TreeWalker">
                <module name="AvoidStarImport"/>
                <module name="ConstantName"/>
                <module name="EmptyCatchBlock"/>
                <module name="MagicNumber"><property name="severity" value="warning"/></module>
                <module name="ModifierOrder"/>
                <module name="NeedBraces"/>
                <module name="SuppressionCommentFilter"/>
              </module>
            </module>
            """;

    private static final String SOURCE = """
            package library;

            import java.util.*;

            class Fines {
                final static int daily = 20;

                int total(List<String> overdueDays) {
                    int total = 0;
                    for (String days : overdueDays)
                        try { total += daily * Integer.parseInt(days); } catch (NumberFormatException e) {}
                    // CHECKSTYLE:OFF
                    if (total > 500) return 500;
                    // CHECKSTYLE:ON
                    return total < 50 ? 0 : total;
                }
            }""";

    public static void main(String[] args) throws IOException, CheckstyleException {
        Path rules = Files.writeString(Path.of("rules.xml"), RULES);
        Path source = Files.writeString(Path.of("Fines.java"), SOURCE);
        Instant end = Instant.now().plusSeconds(Long.parseLong(args[0]));
        do {
            check(source, rules);
        } while (Instant.now().isBefore(end));
    }

    private static void check(Path source, Path rules) throws CheckstyleException {
        Properties properties = new Properties();
        properties.setProperty("width", "80");
        Checker checker = new Checker();
        checker.setModuleClassLoader(Checker.class.getClassLoader());
        checker.configure(ConfigurationLoader.loadConfiguration(rules.toString(), new PropertiesExpander(properties)));
        checker.addListener(new DefaultLogger(System.out, OutputStreamOptions.NONE));
        System.out.println(checker.process(List.of(source.toFile())) + " errors");
        checker.destroy();
    }
}
