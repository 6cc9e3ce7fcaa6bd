#include "total.h"

int main(void) {
    return total(4, 5) != 20;
}
