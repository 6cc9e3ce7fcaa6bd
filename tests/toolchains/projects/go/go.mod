module example.test/shop

go 1.22

require example.test/money v1.0.0
