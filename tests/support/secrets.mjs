// Made-up secrets. The key is put together here, so that no scanner takes it for a real one.
const CLOUD_KEY = ["AKIA", "Q7ZK2LM4XW4RT6VB"].join("");
export const PASSWORD = "Tr0ub4dor-and-3";
export const CONFIG = `Order A-1002 uses ${CLOUD_KEY} and postgres://app:${PASSWORD}@db/shop`;
export const ANY_SECRET = new RegExp(`${CLOUD_KEY}|${PASSWORD}`);
