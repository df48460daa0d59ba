# pip install openai-agents; set OPENAI_API_KEY and AGENT_MODEL; brainsweep run -c sdk-agent.yaml
model: agent
models:
  agent: {python: "sdk_agent.py:answer", timeout_s: 120}
