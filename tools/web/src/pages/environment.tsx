export const EnvironmentPage = (): null => null;
