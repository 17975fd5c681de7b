export const JobPage = (): null => null;
