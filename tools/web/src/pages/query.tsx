export const QueryPage = (): null => null;
