export const StoragePage = (): null => null;
