package intent;

final class Tag implements Comparable<Tag> {
    private final String text;

    Tag(String text) {
        this.text = text;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Tag && text.equalsIgnoreCase(((Tag) other).text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public int compareTo(Tag other) {
        return text.length() > other.text.length() ? 1 : 0;
    }
}
