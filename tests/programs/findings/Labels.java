package findings;

final class Labels {
    private Labels() {}

    static String print(String title) {
        return "[" + initials(title) + "]";
    }

    static String initials(String title) {
        StringBuilder initials = new StringBuilder();
        for (String word : title.split(" ", -1)) {
            initials.append(Character.toUpperCase(word.charAt(0)));
        }
        return initials.toString();
    }
}
