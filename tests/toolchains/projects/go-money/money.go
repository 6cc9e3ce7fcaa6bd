package money

import "fmt"

func Dollars(amount int) string {
	return fmt.Sprintf("$%d", amount)
}
