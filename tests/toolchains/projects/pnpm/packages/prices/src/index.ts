export const total = (price: number, count: number) => price * count;
