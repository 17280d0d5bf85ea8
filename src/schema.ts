import type { Validator } from '@cfworker/json-schema';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Json, JsonObject } from '../machines/messages.ts';

export type JsonSchema = { readonly [keyword: string]: unknown; '~standard'?: undefined };

/** zod, any other Standard Schema, or plain JSON Schema. */
export type Schema = StandardSchemaV1 | JsonSchema;

type Required<S> = S extends { required: readonly (infer Key)[] } ? Key : never;
type FromProperties<P, Keys> = { -readonly [K in keyof P as K extends Keys ? K : never]: FromJsonSchema<P[K]> } & {
  -readonly [K in keyof P as K extends Keys ? never : K]?: FromJsonSchema<P[K]>;
};
type Primitives = { string: string; number: number; integer: number; boolean: boolean; null: null; object: JsonObject };
type FromType<Name, S> = Name extends 'array'
  ? (S extends { items: infer Item } ? FromJsonSchema<Item> : Json)[]
  : [Name, S] extends ['object', { properties: infer P }]
    ? { [K in keyof FromProperties<P, Required<S>>]: FromProperties<P, Required<S>>[K] }
    : Name extends keyof Primitives
      ? Primitives[Name]
      : Json;
type FromJsonSchema<S> = S extends { enum: readonly (infer Value)[] } | { const: infer Value }
  ? Value
  : S extends { type: infer Name }
    ? FromType<Name extends readonly (infer Each)[] ? Each : Name, S>
    : S extends { properties: object }
      ? FromType<'object', S>
      : S extends { anyOf: readonly (infer Choice)[] } | { oneOf: readonly (infer Choice)[] }
        ? FromJsonSchema<Choice>
        : Json;

/** The type of the values that a schema lets through. */
export type Infer<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : Json extends FromJsonSchema<S>
    ? JsonObject
    : FromJsonSchema<S>;

export type Parsed = { value: unknown; problem?: undefined } | { problem: string };

/** A schema as the model is shown it, and a parser that never hands back the object that it was given. */
export type CompiledSchema = { json: JsonObject; parse(value: Json): Promise<Parsed> };

const MOST_PROBLEMS = 10;
const listed = (problems: string[]): string => [...new Set(problems)].slice(0, MOST_PROBLEMS).join('; ');

const DRAFTS = [
  ['draft-04', '4'],
  ['draft-06', '7'],
  ['draft-07', '7'],
  ['2019-09', '2019-09'],
] as const;

/** The validator throws on `$schema` values that tools really send, so it is told the draft another way. */
async function validatorFor(schema: JsonObject): Promise<Validator> {
  const { Validator } = await import('@cfworker/json-schema');
  const defaultDraft = DRAFTS.find(([name]) => String(schema.$schema).includes(name))?.[1] ?? '2020-12';
  const text = JSON.stringify(schema, (key, value) =>
    key === '$schema' && typeof value === 'string' ? undefined : value,
  );
  return new Validator(JSON.parse(text), { defaultDraft, shortCircuit: false });
}

function compileJsonSchema(json: JsonObject): CompiledSchema {
  let validator: Promise<Validator> | undefined;
  return {
    json,
    async parse(value) {
      validator ??= validatorFor(json);
      const { valid, errors } = (await validator).validate(value);
      if (valid) return { value: copy(value) };
      const telling = errors.filter(({ keyword }) => !['properties', 'items', 'false', '$ref'].includes(keyword));
      const shown = telling.length > 0 ? telling : errors;
      return { problem: listed(shown.map(({ instanceLocation: at, error }) => `${at.slice(2) || 'input'}: ${error}`)) };
    },
  };
}

/** The paths that `given` has and `kept` lacks. */
function dropped(given: unknown, kept: unknown, path: string): string[] {
  if (typeof given !== 'object' || given === null) return [];
  const others = Object(kept) as Record<string, unknown>;
  return Object.entries(given).flatMap(([key, value]) =>
    Object.hasOwn(others, key) ? dropped(value, others[key], `${path}${key}.`) : [path + key],
  );
}

const unlisted = (given: Json, { properties }: JsonObject): string[] =>
  Object.keys(Object(given)).filter((key) => !Object.hasOwn(Object(properties), key));

type ZodNode = { zodSchema: { _zod: { def: { type: string; catchall?: unknown } } }; jsonSchema: JsonObject };

const ZOD_OPTIONS = {
  unrepresentable: 'any',
  // `z.object` drops keys that it does not know. We refuse them, and say so in the schema.
  override({ zodSchema, jsonSchema }: ZodNode): void {
    const { type, catchall } = zodSchema._zod.def;
    if (type === 'object' && !catchall) jsonSchema.additionalProperties = false;
  },
};

function compileStandard(standard: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>): CompiledSchema {
  const libraryOptions = standard.vendor === 'zod' ? ZOD_OPTIONS : undefined;
  const described = standard.jsonSchema?.input({ target: 'draft-2020-12', libraryOptions }) ?? { type: 'object' };
  const { $schema: _, ...json } = JSON.parse(JSON.stringify(described)) as JsonObject;
  const strict = compileJsonSchema(json);
  return {
    json,
    async parse(value) {
      const result = await standard.validate(copy(value));
      const at = ({ path = [] }: StandardSchemaV1.Issue): string =>
        path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.') || 'input';
      const problems = result.issues?.map((issue) => `${at(issue)}: ${issue.message}`) ?? [];
      // A transform may drop keys on purpose, so the JSON Schema has the last word.
      const lost = result.issues ? unlisted(value, json) : dropped(value, result.value, '');
      const { problem } = lost.length > 0 ? await strict.parse(value) : {};
      const unknown = lost.filter((path) => problem?.includes(`"${path.split('.').at(-1)}" does not match additional`));
      problems.push(...unknown.map((path) => `${path}: no such parameter`));
      return problems.length > 0 ? { problem: listed(problems) } : (result as Parsed);
    },
  };
}

const copy = (value: Json): Json => JSON.parse(JSON.stringify(value));

export function compileSchema(schema: Schema): CompiledSchema {
  const standard = schema['~standard'];
  return standard ? compileStandard(standard) : compileJsonSchema(schema as JsonObject);
}
