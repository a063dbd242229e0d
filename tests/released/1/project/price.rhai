let total = price * quantity;
