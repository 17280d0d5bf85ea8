// What a page imports to run an agent of its own.
export { createAgent, ToolError, tool } from '../../src/index.ts';
