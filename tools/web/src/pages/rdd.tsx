export const RddPage = (): null => null;
