package shop

import "example.test/money"

func Total(price, count int) string {
	return money.Dollars(price * count)
}
