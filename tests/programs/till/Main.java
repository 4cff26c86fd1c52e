package till;

final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        for (int i = 0; i < 3; i++) {
            System.out.println(Till.tax(50));
        }
        System.out.println(Till.greet("Ann") + Till.isLarge(7) + Till.change(9, 4));
        System.out.println(new Coupon(10).apply(200));
    }
}
