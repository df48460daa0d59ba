"""What is under test: a chat model in our tool loop, a scripted agent, or a team's assistant.

Start at `executor`, the interface. To add a kind, write its file and give it a line in `kinds`.
"""
