export const StreamingPage = (): null => null;
