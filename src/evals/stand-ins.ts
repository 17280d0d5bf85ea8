// The agent as a case runs it: the same in all that a model sees, with nothing that writes.
import type { Agent } from '../agent.ts';
import { type Change, withChangedTools } from '../change-tools.ts';
import { ToolError } from '../errors.ts';
import type { Model } from '../model.ts';
import type { AnyTool } from '../tool.ts';
import type { Case } from './case.ts';

/** What a write gives when its case does not say. */
const DEFAULT_RESULT = 'Done.';

export type Staging = {
  given: Case;
  /** Gives the model to ask in place of this one. */
  modelFor(model: Model): Model;
  /** Told of each call that a stand-in answers. */
  onStandIn(ref: string): void;
};

function standIn(tool: AnyTool, name: string, { given: { results = {}, errors = {} }, onStandIn }: Staging): AnyTool {
  // Only what is named is kept, so no function that reaches the real system comes along, such as a fallback.
  const { description, input, parameters, effect, parallel, polls, version, retries, approval, available, key } = tool;
  return {
    ...{ description, input, parameters, effect, parallel, polls, version, retries, approval, available, key },
    // Having one makes a tool a declared write.
    reconcile: tool.reconcile && (() => undefined),
    run(args, call) {
      onStandIn(call.ref);
      if (Object.hasOwn(errors, name)) throw new ToolError(errors[name]);
      const result = Object.hasOwn(results, name) ? results[name] : DEFAULT_RESULT;
      return typeof result === 'function' ? result(args, call) : result;
    },
  };
}

/** Has stand-ins answer for every tool that is not a read, in sub-agents too, unless the case lists it under `real`. */
export function staged(agent: Agent, staging: Staging): Agent {
  const { results = {}, errors = {}, real = [] } = staging.given;
  const adapt = (child: Agent): Agent => staged(child, staging);
  const change: Change = (tool, name) => {
    if (Object.hasOwn(results, name) || Object.hasOwn(errors, name)) return standIn(tool, name, staging);
    if (tool.agent) {
      return { ...tool, run: (args, call) => tool.run(args, { ...call, inherits: { ...call.inherits, adapt } }) };
    }
    return tool.effect === 'read' || real.includes(name) ? tool : standIn(tool, name, staging);
  };
  const model = [agent.options.model].flat().map(staging.modelFor);
  return agent.with({ ...withChangedTools(agent.options, change), model });
}
