package intent;

final class Main {
    private Main() {}

    public static void main(String[] only) {
        if (only.length == 0) {
            System.out.println(Sums.add(2, 3) + Sums.half(4) + Sums.twice(4) + Sums.name(2) + Sums.letters(""));
            System.out.println(new Tag("Oak").equals(new Tag("oak")) + " " + new Tag("pine").compareTo(new Tag("oak")));
        } else if (only[0].equals("larger")) {
            System.out.println(Sums.larger(4, 9));
        } else if (only[0].equals("span")) {
            System.out.println(new Span<Object>("oak").endsAt(7));
        } else {
            new Tally().add(5);
        }
    }
}
