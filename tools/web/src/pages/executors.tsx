export const ExecutorsPage = (): null => null;
