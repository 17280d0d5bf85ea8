export {
  type Bounds,
  type CheckOptions,
  type CheckReport,
  check,
  type Invariant,
  type Path,
  paths,
  type Violation,
} from './check/check.ts';
export type { Move, RunScript, ScriptCall } from './check/script.ts';
export { type Played, play } from './play.ts';
export { record, replay } from './recording.ts';
export { type Script, scriptedModel } from './scripted-model.ts';
export { type StoreCheck, storeContract } from './store-contract.ts';
