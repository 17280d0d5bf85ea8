/** A fault that we found ourselves. Its message goes on from the name of the store. */
export class Refusal extends Error {}
