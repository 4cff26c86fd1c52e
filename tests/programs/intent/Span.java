package intent;

/** Its type argument cannot be told from what it is made with. */
final class Span<T> {
    private final T end;

    Span(T end) {
        this.end = end;
    }

    boolean endsAt(T element) {
        return element != null && !end.equals(element);
    }
}
