export const StagePage = (): null => null;
