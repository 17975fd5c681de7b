export const StreamingRunPage = (): null => null;
