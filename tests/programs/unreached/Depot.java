package unreached;

final class Depot {
    interface StockClient {
        int count(String item);
    }

    private final StockClient stock;

    Depot(StockClient stock) {
        this.stock = stock;
    }

    String advice(String item) {
        return stock.count(item) == 9_313 ? "full" : "order";
    }
}
