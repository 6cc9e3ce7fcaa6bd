public class ShopTest {
    @org.junit.Test
    public void multiplies() {
        org.junit.Assert.assertEquals(20, Shop.total(4, 5));
    }
}
