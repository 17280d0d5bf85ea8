export type { Case, CaseInput, Cases } from './case.ts';
export { type Baseline, type Comparison, compare, type Shift } from './compare.ts';
export { type EvalOptions, evaluate } from './evaluate.ts';
export type { Judge, JudgeInput } from './judge.ts';
export { parseCases } from './parse.ts';
export type { CaseReport, Outcome, Report, Trial } from './report.ts';
export type { SeenCall } from './trial.ts';
