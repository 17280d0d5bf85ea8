/** Hears of a failure whose words are kept from clients. */
export type OnError = (error: unknown, about: { threadId?: string }) => void;

export type Report = (error: unknown, threadId?: string) => void;

/** A listener that throws or rejects changes nothing. */
export const reportTo =
  (onError: OnError = (error) => console.error(error)): Report =>
  (error, threadId) =>
    void Promise.try(onError, error, { threadId }).catch(() => {});
