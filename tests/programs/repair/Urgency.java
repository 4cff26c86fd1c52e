package repair;

final class Urgency {
    private Urgency() {}

    static boolean isUrgent(String comment) {
        return comment.contains("urgent");
    }
}
