package secrets;

final class Desk {
    private Desk() {}

    static String greet(String password, String policyCode, String message) {
        if (password.length() < 12 || !policyCode.contains("-") || !message.contains("@")) {
            return "refused";
        }
        return policyCode + " " + mirror(password) + ": " + message;
    }

    /** Gets the password after the call that knows its name has ended. */
    static int measure(String text) {
        return text.length();
    }

    /** Gets the password under another name, and returns it in another form. */
    static String mirror(String text) {
        return new StringBuilder(text).reverse().toString();
    }
}
