#include "total.h"

int total(int price, int count) {
    return price * count;
}
