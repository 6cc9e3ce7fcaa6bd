int total(int price, int count);
