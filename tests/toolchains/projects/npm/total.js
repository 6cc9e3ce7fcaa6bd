export const total = (price, count) => price * count;
