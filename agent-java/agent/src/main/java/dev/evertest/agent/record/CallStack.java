package dev.evertest.agent.record;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.jvm.Jvm.Frame;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.protocol.Caller;
import dev.evertest.protocol.Capture;
import java.util.Iterator;

/** Answers questions about the current thread's stack. A stack walk is slow, so ordinary calls never come here. */
final class CallStack {
    private static final int WALKED_FRAMES = 256;
    private static final int MAX_CALLERS = 32;

    /** A stack with fewer frames is near its base. A web framework alone takes up to about half of these. */
    private static final int BASE_FRAMES = 300;

    private CallStack() {}

    /** Returns the nearest focal method on the stack that is in the helper's top-level class, or null. */
    static WatchedMethod nearestFocalCaller(WatchedMethod helper, MethodTable methods) {
        return Jvm.CURRENT.walkStack(frames -> {
            for (Iterator<Frame> each = frames.limit(WALKED_FRAMES).iterator(); each.hasNext(); ) {
                WatchedMethod method = methodOf(each.next(), methods);
                if (method != null && method.role == MethodRole.FOCAL && method.nestFlag == helper.nestFlag) {
                    return method;
                }
            }
            return null;
        });
    }

    /**
     * Tells whether an exception that leaves a helper may reach a focal method: either through watched methods alone,
     * or one in the helper's own top-level class.
     */
    static boolean leadsToFocal(WatchedMethod helper, MethodTable methods) {
        return Jvm.CURRENT.walkStack(frames -> {
            Iterator<Frame> above = frames.limit(WALKED_FRAMES).iterator();
            for (boolean isPassed = false; !isPassed && above.hasNext(); ) {
                isPassed = hasSameName(above.next(), helper);
            }
            for (boolean isDirect = true; above.hasNext(); ) {
                WatchedMethod method = methodOf(above.next(), methods);
                if (method != null
                        && method.role == MethodRole.FOCAL
                        && (isDirect || method.nestFlag == helper.nestFlag)) {
                    return true;
                }
                isDirect &= method != null;
            }
            return false;
        });
    }

    /** Adds the callers of the innermost call of {@code focal} to a capture. */
    static void describe(WatchedMethod focal, MethodTable methods, Capture.Builder capture) {
        Jvm.CURRENT.walkStack(frames -> {
            boolean above = false;
            for (Iterator<Frame> each = frames.limit(WALKED_FRAMES).iterator(); each.hasNext(); ) {
                Frame frame = each.next();
                if (!above) {
                    above = hasSameName(frame, focal);
                    continue;
                }
                // A frame's method and line are slow to look up, and most frames of a server are a library's.
                if (!capture.call_site.isEmpty()
                        && methods.ofClass(frame.className()).isEmpty()
                        && !Catalog.ASSERT_THROWS_METHODS.hasOwner(frame.className())) {
                    continue;
                }
                int line = Math.max(frame.line(), 0);
                if (capture.call_site.isEmpty()) {
                    capture.call_site =
                            frame.className() + "." + frame.methodName() + "(" + frame.fileName() + ":" + line + ")";
                }
                capture.within_assert_throws |=
                        Catalog.ASSERT_THROWS_METHODS.matches(frame.className(), frame.methodName());
                WatchedMethod method = methodOf(frame, methods);
                if (method != null && capture.callers.size() < MAX_CALLERS) {
                    capture.callers.add(
                            new Caller(method.id, line, method.role == MethodRole.FOCAL, method.catchesAt(line)));
                }
            }
            return capture;
        });
    }

    /** Tells whether the innermost call of a method is inside another call of the same method. */
    static boolean recurs(WatchedMethod method, MethodTable methods) {
        return Jvm.CURRENT.walkStack(frames -> frames.limit(BASE_FRAMES)
                .filter(frame -> hasSameName(frame, method))
                // The innermost call is in its probe, which has no line of its own.
                .skip(1)
                .anyMatch(frame -> methodOf(frame, methods) == method));
    }

    /**
     * Tells whether a stack overflow has unwound nearly to the stack's base. Each unwound frame asks, so this counts
     * the frames only now and then.
     */
    static boolean isNearStackBase(ExceptionOrigin overflow) {
        if (++overflow.framesUnwound < overflow.nextDepthCheck) {
            return false;
        }
        long depth = Jvm.CURRENT.walkStack(frames -> frames.count());
        // Several unwatched frames may lie between two watched ones.
        overflow.nextDepthCheck = overflow.framesUnwound + (int) (depth - BASE_FRAMES) / 16;
        return depth < BASE_FRAMES;
    }

    /** Matches the class and the name, and ignores the descriptor, so an overload matches too. */
    private static boolean hasSameName(Frame frame, WatchedMethod method) {
        return frame.className().equals(method.id.class_name)
                && frame.methodName().equals(method.id.name);
    }

    private static WatchedMethod methodOf(Frame frame, MethodTable methods) {
        boolean isWatched = !methods.ofClass(frame.className()).isEmpty();
        return isWatched ? methods.inFrame(frame.className(), frame.methodName(), frame.line()) : null;
    }
}
