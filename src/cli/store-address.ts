// What `--store` and the config's `store` may say: a file, a PostgreSQL URL, or `env:NAME` for a URL in a variable.

/** A connection string of any kind counts, so that a mistyped one never becomes a file with a password for its name. */
export const isFile = (address: string): boolean => !/^\s*(env|postgres(ql)?):|:\/\/|\bpassword=/i.test(address);

export const mayHoldPassword = (address = ''): boolean => !isFile(address) && /\/\/.*:.*@|password=/is.test(address);

/** A parser may quote a URL back, perhaps cut short. */
export const withoutStorePasswords = (text: string): string =>
  text.replace(/(postgres(?:ql)?:\/\/)(\S*)/gi, (url, scheme, rest) => (/[:?]/.test(rest) ? `${scheme}…` : url));
