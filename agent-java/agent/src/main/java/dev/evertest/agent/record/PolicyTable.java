package dev.evertest.agent.record;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Rules;
import dev.evertest.protocol.ScopedRules;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Looks up a method's policy in one set of rules. Rules only ever choose among the methods that the agent's own options
 * watch.
 */
final class PolicyTable {
    /** Applies to the methods that are in no scope. */
    final MethodPolicy general;

    /** The scopes are ordered from the narrowest to the widest, so the first match wins. */
    private final Map<String, MethodPolicy> scoped = new LinkedHashMap<>();

    private final Map<String, CaptureBudget> budgets = new HashMap<>();

    /** Takes over the budgets of {@code earlier}, which may be null, so that a change of rules grants no new burst. */
    PolicyTable(Rules rules, PolicyTable earlier) {
        general = new MethodPolicy(
                this,
                rules.enabled,
                rules.scenarios_per_behaviour,
                rules.limits,
                budget("", rules.captures_per_second, earlier));
        for (ScopedRules own : rules.scoped) {
            CaptureBudget captures = budget(own.rate_scope, own.captures_per_second, earlier);
            scoped.put(
                    own.scope, new MethodPolicy(this, own.enabled, own.scenarios_per_behaviour, own.limits, captures));
        }
    }

    MethodPolicy of(MethodId method) {
        for (Map.Entry<String, MethodPolicy> each : scoped.entrySet()) {
            String scope = each.getKey();
            if (scope.indexOf('#') < 0
                    ? WatchScope.matches(Immutable.list(scope), method.class_name)
                    : scope.equals(method.class_name + '#' + method.name)) {
                return each.getValue();
            }
        }
        return general;
    }

    private CaptureBudget budget(String scope, int perSecond, PolicyTable earlier) {
        CaptureBudget kept = earlier == null ? null : earlier.budgets.get(scope);
        budgets.putIfAbsent(scope, kept == null ? new CaptureBudget() : kept);
        budgets.get(scope).setRate(perSecond);
        return budgets.get(scope);
    }
}
